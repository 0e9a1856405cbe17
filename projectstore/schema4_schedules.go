package projectstore

// schedulesSchema is the part of format 4 that has the schedules.
const schedulesSchema = ``
