"""Loss layers. They only move blobs; the formulas are in `caffe_layers.maths`."""
