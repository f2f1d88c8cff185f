"""The layers of SSD detectors, for inference."""
