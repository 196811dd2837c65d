package core

import (
	"reflect"
	"strings"
)

// Doc is a JSON object. The simulator keeps bodies as it received them, since
// the real services do, and reads the fields it has rules for by dotted path.
// A missing or mistyped field reads as its zero value.
type Doc map[string]any

// AsDoc returns v as a Doc, or nil if it is not an object.
func AsDoc(v any) Doc {
	switch v := v.(type) {
	case Doc:
		return v
	case map[string]any:
		return v
	}
	return nil
}

// Get returns the value at a path, or nil.
func (d Doc) Get(path string) any {
	head, rest, nested := strings.Cut(path, ".")
	if nested {
		return AsDoc(d[head]).Get(rest)
	}
	return d[head]
}

// Has reports whether a path holds anything but null.
func (d Doc) Has(path string) bool { return d.Get(path) != nil }

// Doc returns the object at a path, sharing its storage.
func (d Doc) Doc(path string) Doc { return AsDoc(d.Get(path)) }

// Str returns the string at a path.
func (d Doc) Str(path string) string { s, _ := d.Get(path).(string); return s }

// Bool returns the boolean at a path.
func (d Doc) Bool(path string) bool { b, _ := d.Get(path).(bool); return b }

// Int returns the number at a path.
func (d Doc) Int(path string) int { n, _ := plain(d.Get(path)).(float64); return int(n) }

// Docs returns the objects in the array at a path, sharing their storage.
func (d Doc) Docs(path string) []Doc {
	list, _ := d.Get(path).([]any)
	docs := make([]Doc, 0, len(list))
	for _, item := range list {
		if doc := AsDoc(item); doc != nil {
			docs = append(docs, doc)
		}
	}
	return docs
}

// Strings returns the strings in the array at a path.
func (d Doc) Strings(path string) []string {
	list, _ := plain(d.Get(path)).([]any)
	var all []string
	for _, item := range list {
		if s, ok := item.(string); ok {
			all = append(all, s)
		}
	}
	return all
}

// Set stores a copy of v at a path. Nil removes the field.
func (d Doc) Set(path string, v any) {
	head, rest, nested := strings.Cut(path, ".")
	switch {
	case !nested && v == nil:
		delete(d, head)
	case !nested:
		d[head] = plain(v)
	case AsDoc(d[head]) != nil:
		AsDoc(d[head]).Set(rest, v)
	case v != nil:
		d[head] = map[string]any{}
		AsDoc(d[head]).Set(rest, v)
	}
}

// Default stores v unless the path holds something.
func (d Doc) Default(path string, v any) {
	if !d.Has(path) {
		d.Set(path, v)
	}
}

// Merge applies a JSON merge patch: objects merge, null removes, all else replaces.
func (d Doc) Merge(patch Doc) Doc {
	for key, v := range patch {
		switch {
		case v == nil:
			delete(d, key)
		case AsDoc(v) != nil:
			if AsDoc(d[key]) == nil {
				d[key] = map[string]any{}
			}
			AsDoc(d[key]).Merge(AsDoc(v))
		default:
			d[key] = plain(v)
		}
	}
	return d
}

// Clone returns a deep copy, made of the types that encoding/json decodes to.
func (d Doc) Clone() Doc { return AsDoc(plain(d)) }

// Same reports whether two documents agree at a path.
func (d Doc) Same(other Doc, path string) bool {
	return reflect.DeepEqual(plain(d.Get(path)), plain(other.Get(path)))
}

func plain(v any) any {
	switch value := reflect.ValueOf(v); value.Kind() {
	case reflect.Map:
		out := make(map[string]any, value.Len())
		for key, item := range value.Seq2() {
			out[key.String()] = plain(item.Interface())
		}
		return out
	case reflect.Slice:
		out := make([]any, value.Len())
		for i := range out {
			out[i] = plain(value.Index(i).Interface())
		}
		return out
	case reflect.Int, reflect.Int64:
		return float64(value.Int())
	}
	return v
}
