// The hash functions that TensorFlow's ops expose. Trained models depend on every bit of them.

#ifndef FL_TEXT_HASH_H
#define FL_TEXT_HASH_H

#include "base/common.h"

// FarmHash's Fingerprint64.
uint64_t fl_fingerprint64(const void *data, size_t length);

// TensorFlow's Hash64: MurmurHash64A with a fixed seed.
uint64_t fl_hash64(const void *data, size_t length);

// SipHash-2-4. Of the three, only this one withstands chosen inputs, while its key is secret.
uint64_t fl_siphash(const uint64_t key[2], const void *data, size_t length);

// TensorFlow's FingerprintCat64, which makes one fingerprint of two.
uint64_t fl_join_fingerprints(uint64_t first, uint64_t second);

#endif
