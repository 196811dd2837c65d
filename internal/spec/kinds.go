package spec

import "github.com/slipway/slipway/api"

// kinds has one row for each of api.Kinds.
var kinds = map[api.Kind]rules{
	api.KindAROHCP:    rulesOf(fillAROHCP, checkAROHCP, nameAROHCP),
	api.KindARO:       rulesOf(fillARO, checkARO, nameARO),
	api.KindArc:       rulesOf(fillArc, checkArc, nameArc),
	api.KindAzureVM:   rulesOf(fillAzureVM, checkAzureVM, nameAzureVM),
	api.KindOpenStack: rulesOf(fillOpenStack, checkOpenStack, nameOpenStack),
}

// rules is what this package knows about one kind.
type rules struct {
	// fill sets defaults in place.
	fill func(api.Body)
	// check gets the spec as the user wrote it and with its defaults. Checking a
	// derived key in the first keeps one mistake from being reported many times.
	check func(c *checker, sparse, filled api.Body, depth Depth)
	// name gets the spec with its defaults.
	name func(api.Body) api.Target
}

func rulesOf[B api.Body](fill func(B), check func(*checker, B, B, Depth), name func(B) api.Target) rules {
	return rules{
		fill:  func(body api.Body) { fill(body.(B)) },
		check: func(c *checker, sparse, filled api.Body, depth Depth) { check(c, sparse.(B), filled.(B), depth) },
		name:  func(body api.Body) api.Target { return name(body.(B)) },
	}
}
