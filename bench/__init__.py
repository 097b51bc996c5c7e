"""Times Kaon beside ONNX Runtime and OpenVINO on ONNX test-case folders."""
