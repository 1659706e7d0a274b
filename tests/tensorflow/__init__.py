"""Tests that hold flexlite to eager TensorFlow, and so need that package."""
