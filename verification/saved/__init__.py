"""The examiner of draws that were made already, and the files that hold them."""
