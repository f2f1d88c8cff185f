"""Running a model: over aligned faces, over photos, and to predict classes or keypoints."""
