"""Cases for ops that TensorFlow Lite cannot run. The answers come from elsewhere."""
