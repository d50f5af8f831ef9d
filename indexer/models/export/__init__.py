"""Exporting a model as int8 ONNX."""
