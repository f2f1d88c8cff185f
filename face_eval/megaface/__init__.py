"""MegaFace: identification and verification among a million distractors."""
