import { join } from 'node:path';
import { type ConfirmChannel, connect, credentials } from 'amqplib';
import { freePort } from '../redis-server.ts';
import { PASSWORD, serverFolder } from './process.ts';

export const MAX_MESSAGE_BYTES = 100_000;

/** A real RabbitMQ with the user `weiche`. All its listeners, and those of its own Erlang port mapper, are on loopback. */
export async function startRabbitMq() {
  const folder = serverFolder('rabbitmq');
  const [port, tlsPort, mapperPort] = [await freePort(), await freePort(), await freePort()];
  // In this format the server needs no time to translate its configuration.
  const config = `[{rabbit, [
    {tcp_listeners, [{"127.0.0.1", ${port}}]},
    {ssl_listeners, [{"127.0.0.1", ${tlsPort}}]},
    {ssl_options, [{certfile, "${folder.certPath}"}, {keyfile, "${folder.keyPath}"}]},
    {default_user, <<"weiche">>},
    {default_pass, <<${[...Buffer.from(PASSWORD)]}>>},
    {max_message_size, ${MAX_MESSAGE_BYTES}},
    {disk_free_limit, 1000000}
  ]}].`;
  const env = {
    LANG: 'C.UTF-8',
    RABBITMQ_NODENAME: 'weiche@localhost',
    RABBITMQ_CONFIG_FILE: folder.write('rabbitmq.config', config),
    RABBITMQ_CONF_ENV_FILE: join(folder.dir, 'none.conf'),
    RABBITMQ_ADVANCED_CONFIG_FILE: join(folder.dir, 'none.config'),
    RABBITMQ_ENABLED_PLUGINS_FILE: folder.write('plugins', '[].'),
    RABBITMQ_MNESIA_BASE: join(folder.dir, 'data'),
    RABBITMQ_LOG_BASE: folder.dir,
    RABBITMQ_LOGS: '-',
    // The start script then becomes the server, which reads Erlang expressions from its input.
    RABBITMQ_ALLOW_INPUT: 'true',
    // A node that has its name from the start skips checks for which RabbitMQ would listen on every address.
    RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: '-sname weiche@localhost +S 1 +stbt u +sbwt none +sbwtdcpu none +sbwtdio none',
    ERL_AFLAGS: '-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}',
    ERL_EPMD_ADDRESS: '127.0.0.1',
    ERL_EPMD_PORT: mapperPort,
  };
  const mapper = folder.launch('epmd', ['-d'], env);
  await mapper.prints(/epmd running/);
  let server: ReturnType<typeof folder.launch>;
  let channel: ConfirmChannel;
  let calls = 0;

  async function start() {
    server = folder.launch('rabbitmq-server', [], env);
    await server.prints(/Server startup complete/);
    const options = { credentials: credentials.plain('weiche', PASSWORD), noDelay: true };
    const connection = await connect(`amqp://127.0.0.1:${port}`, options);
    connection.on('error', () => {});
    channel = await connection.createConfirmChannel();
  }

  await start();
  return {
    port,
    tlsPort,
    caPath: folder.caPath,
    channel: () => channel,
    /** Runs an Erlang expression that gives `ok` in the server, which takes far less time than `rabbitmqctl`. */
    async evaluate(expression: string) {
      calls += 1;
      server.stdin.write(`ok = ${expression}, io:format("evaluated ~p.~n", [${calls}]).\n`);
      await server.prints(new RegExp(`evaluated ${calls}\\.`));
    },
    start,
    kill: () => server.kill(),
  };
}
