"""Work cut into shards, for other processes and other machines. The bytes are those that one process writes."""
