package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return "string" }

func (c choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = value
	return nil
}

// choiceFlag adds a flag that checks, lists and completes its values.
func choiceFlag[T ~string](cmd *cobra.Command, value *string, name, usage string, values ...T) {
	allowed := make([]string, len(values))
	for i, v := range values {
		allowed[i] = string(v)
	}
	cmd.Flags().Var(choice{value, allowed}, name, usage+": "+strings.Join(allowed, ", "))
	// It fails only for a flag that is missing or has a completion already.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
}

// takesProfile gives a command its one argument.
func takesProfile(cmd *cobra.Command) *cobra.Command {
	cmd.Args = arguments("PROFILE")
	cmd.ValidArgsFunction = completeProfile
	return cmd
}

// completeProfile offers the profiles that begin with what was typed, and
// those one folder further down. With none, the shell completes folders.
func completeProfile(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	parent, _ := filepath.Split(typed)
	var profiles []string
	for _, dir := range folders(parent) {
		if !strings.HasPrefix(dir, typed) {
			continue
		}
		for _, candidate := range append([]string{dir}, folders(dir+string(filepath.Separator))...) {
			if profileFile(candidate) != "" {
				profiles = append(profiles, candidate)
			}
		}
	}
	if len(profiles) == 0 {
		return nil, cobra.ShellCompDirectiveFilterDirs
	}
	return profiles, cobra.ShellCompDirectiveNoFileComp
}

// folders lists what is under a prefix that is empty or ends with a separator.
func folders(prefix string) []string {
	entries, _ := os.ReadDir(prefix + ".") // an unreadable folder offers nothing
	var dirs []string
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			dirs = append(dirs, prefix+entry.Name())
		}
	}
	return dirs
}

// profileFile is the file that makes a folder a profile, if it has one.
func profileFile(dir string) string {
	for _, name := range []string{"terraform.tfvars", "terraform.tfvars.json"} {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil {
			return path
		}
	}
	return ""
}
