import { amqp } from './amqp/kind.ts';
import { board } from './board.ts';
import { email } from './email/kind.ts';
import { file } from './file.ts';
import { http } from './http/kind.ts';
import { mqtt } from './mqtt/kind.ts';
import { postgres } from './postgres/kind.ts';
import { sqs } from './sqs/kind.ts';

/** To add a kind of sink, list it here. gateway/config/sinks.ts adds `gtfs`, which belongs to the timetable. */
export const SINK_KINDS = [sqs, email, http, file, postgres, amqp, mqtt, board] as const;
