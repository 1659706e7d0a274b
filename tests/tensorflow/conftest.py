import os

# TensorFlow's portable kernels are the reference, whatever the processor.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
