package main

// digest is the 32-bit FNV-1a hash of the text's UTF-8 bytes.
func digest(text string) uint32 {
	hash := uint32(2166136261)
	// Ranging over the string itself would give code points, not bytes.
	for _, b := range []byte(text) {
		hash = (hash ^ uint32(b)) * 16777619
	}
	return hash
}
