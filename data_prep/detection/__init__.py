"""Finding the faces in a photo: the detectors, and what is done with all of them alike."""
