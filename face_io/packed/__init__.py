"""Files that hold many encoded images, as insightface publishes its training and test sets."""
