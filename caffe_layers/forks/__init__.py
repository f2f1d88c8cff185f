"""The layers of forks of Caffe, with the blobs that they have there, so that their models load."""
