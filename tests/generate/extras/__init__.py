"""Cases for ops that the other suites lack, most of which TensorFlow Lite cannot run."""
