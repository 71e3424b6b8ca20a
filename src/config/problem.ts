import { UserError } from '../log/user-error.ts';

export interface Problem {
  severity: 'error' | 'warning';
  file: string;
  /** Both count from 1. */
  line: number;
  column: number;
  message: string;
}

export function formatProblem({ severity, file, line, column, message }: Problem): string {
  return `${file}:${line}:${column}: ${severity === 'warning' ? 'warning: ' : ''}${message}`;
}

/** `problems` holds all errors, and the warnings found beside them, in the order of the file. */
export class ConfigError extends UserError {
  constructor(readonly problems: Problem[]) {
    super(problems.map(formatProblem).join('\n'), 2);
  }
}

export function fileError(file: string, message: string, line = 1): ConfigError {
  return new ConfigError([{ severity: 'error', file, line, column: 1, message }]);
}
