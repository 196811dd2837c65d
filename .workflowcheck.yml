# These give the same result for the same input. The checker follows them into the runtime's allocator and caches.
decls:
  encoding/json.Marshal: false
  encoding/json.Unmarshal: false
  (*encoding/json.Decoder).Decode: false
  reflect.DeepEqual: false
