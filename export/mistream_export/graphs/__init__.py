"""Turns the trained networks into ONNX graphs."""
