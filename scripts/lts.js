// Runs Node 26 with these arguments. Programs that it starts find that Node on their PATH.
import { delimiter, dirname } from 'node:path';
import { runInForeground } from './set-up.js';
import { fromCondaForge } from './test-servers.js';

const node = fromCondaForge('node', 'nodejs=26');
process.env.PATH = dirname(node) + delimiter + process.env.PATH;
runInForeground(process.argv.slice(2), node);
