"""Training, ONNX export and evaluation of model bundles."""
