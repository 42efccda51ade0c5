"""Files on disk or in a bucket, and the folders that rsajax keeps."""
