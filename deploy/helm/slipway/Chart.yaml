apiVersion: v2
name: slipway
description: Slipway's workers, for a Temporal server that you already have
type: application
version: 0.1.0
kubeVersion: ">=1.27.0-0"
