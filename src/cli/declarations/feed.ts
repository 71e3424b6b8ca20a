import type { Command } from 'commander';

export function declareFeed(_program: Command): void {}
