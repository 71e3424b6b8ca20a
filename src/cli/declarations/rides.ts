import type { Command } from 'commander';

export function declareRides(_program: Command): void {}
