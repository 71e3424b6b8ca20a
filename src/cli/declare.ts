import type { Command } from 'commander';

export interface ConfigOption {
  config?: string;
}

export interface JsonOption {
  json?: boolean;
}

interface Declaration {
  /** Name and arguments, such as `send <source> [type]`. */
  usage: string;
  summary: string;
  examples: string[];
  printsData?: boolean;
}

/** Adds a command with the options that all share. Its action imports the command's code, so `--help` loads none. */
export function declare(parent: Command, { usage, summary, examples, printsData }: Declaration): Command {
  const command = parent
    .command(usage)
    .description(summary)
    .option('-c, --config <file>', 'the configuration file (default: weiche.yaml, then config/weiche.yaml)')
    .addHelpText('after', `\nExamples:\n${examples.map((example) => `  weiche ${example}`).join('\n')}`);
  return printsData ? command.option('--json', 'print JSON') : command;
}
