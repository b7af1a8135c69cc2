"""E-mail: single messages, mbox files and the files of a Maildir."""
