"""The `caffe` command as a script, which is what the files of `caffe make_root` start."""

from caffe_launcher import main

main()
