"""Tests of the TensorFlow fallback that need the library that FLEXLITE_TENSORFLOW names."""
