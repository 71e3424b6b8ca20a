import type { Command } from 'commander';

export function declareReconcile(_program: Command): void {}
