"""What layers work on: blobs, the memory behind them, and the batch that ranks share."""
