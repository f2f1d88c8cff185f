"""Running and judging the nets that give classes or keypoints."""
