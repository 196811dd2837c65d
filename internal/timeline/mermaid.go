package timeline

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/slipway/slipway/api"
)

// Mermaid writes steps as a flowchart, with a box for each saga. An arrow leads from
// a step to one that waits for it; one that a longer way implies is left out.
func Mermaid(steps []api.StepProgress) string {
	before := make([][]int, len(steps))
	for i, step := range steps {
		for j, other := range steps {
			if needs(step, other) {
				before[i] = append(before[i], j)
			}
		}
	}
	var text strings.Builder
	text.WriteString("flowchart LR\n")
	for i, step := range steps {
		if i == 0 || step.Saga != steps[i-1].Saga {
			fmt.Fprintf(&text, "  subgraph saga%d[\"%s\"]\n", i, escape(step.Saga))
		}
		kind, name, _ := strings.Cut(step.Step, "/")
		fmt.Fprintf(&text, "    s%d[\"%s<br>%s\"]\n", i, escape(kind), escape(name))
		if i == len(steps)-1 || step.Saga != steps[i+1].Saga {
			text.WriteString("  end\n")
		}
	}
	for i, direct := range before {
		implied := make([]bool, len(steps))
		for queue := slices.Clone(direct); len(queue) > 0; queue = queue[1:] {
			for _, further := range before[queue[0]] {
				if !implied[further] {
					implied[further], queue = true, append(queue, further)
				}
			}
		}
		for _, j := range direct {
			if !implied[j] {
				fmt.Fprintf(&text, "  s%d --> s%d\n", j, i)
			}
		}
	}
	return text.String()
}

// escape writes as an entity whatever could mean something to Mermaid.
func escape(label string) string {
	var text strings.Builder
	for _, r := range label {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" -./", r) {
			text.WriteRune(r)
		} else {
			fmt.Fprintf(&text, "#%d;", r)
		}
	}
	return text.String()
}
