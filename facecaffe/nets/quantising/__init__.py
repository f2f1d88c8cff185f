"""An exported net in int8, calibrated on faces."""
