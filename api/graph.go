package api

// WorkflowGraph gives the steps that Apply would run, all pending, with their needs. Input -> []StepProgress.
const WorkflowGraph = "Graph"
