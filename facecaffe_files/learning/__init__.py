"""Telling that a run blows up, collapses or does not learn, and why, alike on every Caffe.

`view` is what a Caffe shows of its net, and `heads` finds the losses in that. `measures` turns a
batch into plain numbers, `course` has the rules for those, `causes` looks for the reason, and
`watch` decides what to say when.
"""
