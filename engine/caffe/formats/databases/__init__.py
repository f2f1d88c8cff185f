"""The two kinds of database in which Caffe keeps records: "lmdb" and "leveldb"."""
