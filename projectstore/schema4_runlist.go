package projectstore

// runListSchema is the part of format 4 that lists runs quickly.
const runListSchema = ``
