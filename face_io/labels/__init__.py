"""Labels other than who is shown: classes such as pose or gender, and keypoints."""
