// Command bench measures what Slipway adds to the cloud's own time, alone and beside OpenTofu.
// It drives the built binaries against the simulator, on Linux. docs/performance.md explains each measure.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// measure is one experiment. It prints its own figures.
type measure struct {
	name, about string
	// slow ones run only when named.
	slow bool
	run  func(context.Context, *bench) error
}

var measures = []measure{
	{"plan", "a plan with nothing to change at real speed, beside OpenTofu at its fastest", false, measurePlan},
	{"instant", "the foundation with no cloud delay, beside OpenTofu at its fastest", false, measureInstant},
	{"pools", "20 node pools against 2", false, measurePools},
	{"contention", "one plan and one rollback while a fleet of 100 runs, against idle", false, measureContention},
	{"thousand", "1,000 clusters applied, planned and destroyed, against 100 (40 min)", true, measureThousand},
	{"overload", "300 clusters at once on one worker, with every core busy besides (10 min)", true, measureOverload},
	{"floor", "up and destroy at real speed, against the longest chain (35 min)", true, measureFloor},
	{"real", "the foundation at real speed, beside OpenTofu (10 min)", true, measureReal},
	{"kill", "SIGKILL in mid-create, then apply and destroy, beside OpenTofu (15 min)", true, measureKill},
}

// bench is what all measures share.
type bench struct {
	bin, profiles, out string
	// tofu is a conda prefix that holds OpenTofu and its providers.
	tofu string
	// speed is the simulator's, for the measures that do not depend on one.
	speed float64
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	var b bench
	flag.StringVar(&b.bin, "bin", "bin", "`folder` of Slipway's binaries")
	flag.StringVar(&b.profiles, "profiles", "clusters", "`folder` of the example profiles")
	flag.StringVar(&b.out, "out", "bin/bench", "`folder` for logs and working files")
	flag.StringVar(&b.tofu, "tofu", ".tools/tofu", "conda `prefix` with OpenTofu and its providers")
	flag.Float64Var(&b.speed, "speed", 60, "the simulator's speed for pools, contention, thousand and overload")
	flag.Usage = usage
	flag.Parse()
	for _, path := range []*string{&b.bin, &b.profiles, &b.out, &b.tofu} {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	chosen, err := choose(flag.Args())
	if err != nil {
		return err
	}
	for _, m := range chosen {
		fmt.Printf("\n== %s: %s\n", m.name, m.about)
		before, started := loadAverage(), time.Now()
		if failure := m.run(ctx, &b); failure != nil {
			fmt.Println("failed:", failure)
			err = errors.Join(err, fmt.Errorf("%s failed; its logs are in %s", m.name, b.out))
		}
		fmt.Printf("(%.0f s on %d cores; load average %s before, %s after)\n", time.Since(started).Seconds(),
			runtime.NumCPU(), before, loadAverage())
		if ctx.Err() != nil {
			break
		}
	}
	return err
}

func choose(names []string) (chosen []measure, err error) {
	if len(names) == 0 {
		return slices.DeleteFunc(slices.Clone(measures), func(m measure) bool { return m.slow }), nil
	}
	for _, name := range names {
		i := slices.IndexFunc(measures, func(m measure) bool { return m.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no measure %q: -help lists them", name)
		}
		chosen = append(chosen, measures[i])
	}
	return chosen, nil
}

func usage() {
	fmt.Fprintln(os.Stderr, "Usage: bench [flags] [MEASURE...]\n\nWithout a name it runs those marked *.")
	for _, m := range measures {
		mark := "*"
		if m.slow {
			mark = " "
		}
		fmt.Fprintf(os.Stderr, "  %s %-10s %s\n", mark, m.name, m.about)
	}
	fmt.Fprintln(os.Stderr)
	flag.PrintDefaults()
}

func loadAverage() string {
	data, _ := os.ReadFile("/proc/loadavg") // it is only a note beside the figures
	minute, _, _ := strings.Cut(string(data), " ")
	return minute
}

// reportTarget prints a figure beside its target. A miss is a result, not an error.
func reportTarget(met bool, format string, args ...any) {
	word := "MISSED"
	if met {
		word = "met   "
	}
	fmt.Printf(word+" "+format+"\n", args...)
}

// report prints a figure that has no target.
func report(format string, args ...any) { fmt.Printf("       "+format+"\n", args...) }
