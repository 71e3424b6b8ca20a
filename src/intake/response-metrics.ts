import { Counter, Histogram, Registry } from 'prom-client';

/** How this process has answered webhooks. */
export const responseMetrics = new Registry();

const answers = new Counter({
  name: 'weiche_answers_total',
  help: "This node's answers to webhook requests.",
  labelNames: ['status'],
  registers: [responseMetrics],
});

// Prometheus's `increase` misses the first rise of a series that was not there before, so each starts at zero.
for (const status of [200, 202, 400, 401, 404, 413, 500, 503]) answers.inc({ status }, 0);

const acknowledgements = new Histogram({
  name: 'weiche_acknowledgement_seconds',
  help: "From a webhook's headers to this node's 2xx.",
  buckets: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10],
  registers: [responseMetrics],
});

export function noteAnswer(status: number, elapsedMs: number): void {
  answers.inc({ status });
  if (status < 300) acknowledgements.observe(elapsedMs / 1000);
}
