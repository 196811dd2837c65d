package driver

import (
	"context"
	"strings"
	"sync"
)

type readsKey struct{}

// WithSharedReads returns a context in which ReadOnce asks each question once.
// A plan uses it; a step, which must see the cloud as it is now, does not.
func WithSharedReads(ctx context.Context) context.Context {
	return context.WithValue(ctx, readsKey{}, &sync.Map{})
}

// SharesReads reports whether ctx comes from WithSharedReads.
func SharesReads(ctx context.Context) bool { return ctx.Value(readsKey{}) != nil }

// ReadOnce calls read, or shares the result of an earlier call with the same key. Callers must not modify it.
func ReadOnce[T any](ctx context.Context, key string, read func() (T, error)) (T, error) {
	reads, ok := ctx.Value(readsKey{}).(*sync.Map)
	if !ok {
		return read()
	}
	once, _ := reads.LoadOrStore(strings.ToLower(key), sync.OnceValues(read))
	return once.(func() (T, error))()
}
