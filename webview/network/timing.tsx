import type { RequestRecord, Timings } from '../../src/protocol/monitor';
import type { RequestRow } from '../../src/protocol/network-panel';
import { Fields, Section } from '../ui/split';
import { classes, clockText, durationText, t } from '../ui/text';
import { isStream } from './bursts';
import { isRunning } from './request-filter';
import { burstOf } from './requests';

function phasesOf(timings: Timings) {
  // As in HAR, `connect` includes `ssl`.
  const phases = [
    ['blocked', t('Queued'), timings.blocked],
    ['dns', t('DNS lookup'), timings.dns],
    ['connect', t('Connecting'), timings.connect - Math.max(0, timings.ssl)],
    ['ssl', 'TLS', timings.ssl],
    ['send', t('Sending'), timings.send],
    ['wait', t('Waiting for the server'), timings.wait],
    ['receive', t('Downloading'), timings.receive],
  ] as const;
  return phases.filter(([, , ms]) => ms >= 0);
}

export function Waterfall({ row }: { row: RequestRow }) {
  const { id, time, durationMs = 0, timings } = row;
  const burst = burstOf(id);
  if (!burst) return null;
  const share = (ms: number) => `${(100 * ms) / burst.length}%`;
  const phases = timings ? phasesOf(timings) : [];
  const started = t('Started at {0}', durationText(Math.max(0, time - burst.pageStart)));
  const title = [started, ...phases.map(([, label, ms]) => `${label}: ${durationText(ms)}`)].join('\n');
  // The phases up to the headers are all that is known of a response that is still coming.
  const bars = timings && !isStream(row) ? phases : [['wait', '', isStream(row) ? 0 : durationMs] as const];
  const isLater = burst.id === id && !burst.isPageLoad;
  const isCut = !isStream(row) && time + durationMs > burst.start + burst.length + 1;
  return (
    <div
      class={classes('waterfall', isLater && 'burst-start', isCut && 'cut')}
      role="img"
      aria-label={started}
      title={title}
    >
      <span style={{ width: `min(${share(time - burst.start)}, 100% - 3px)` }} />
      {bars.map(([name, , ms]) => (
        <span class={`phase-${name}`} style={{ width: share(ms) }} />
      ))}
      {(isRunning(row) || isStream(row)) && <span class="phase-open" />}
      {isLater && <span class="burst-time">+{durationText(time - burst.pageStart)}</span>}
    </div>
  );
}

/** `db;dur=53;desc="Query", cache` */
function serverTimings(header = ''): [string, string][] {
  return (header.match(/(?:"[^"]*"|[^,\n"])+/g) ?? []).map((metric) => {
    const [, quoted, bare] = /;\s*desc=(?:"([^"]*)"|([^;]*))/i.exec(metric) ?? [];
    const duration = /;\s*dur=([\d.]+)/i.exec(metric)?.[1];
    return [quoted ?? bare ?? metric.split(';', 1).join().trim(), duration ? durationText(Number(duration)) : ''];
  });
}

export function Timing({ record }: { record: RequestRecord }) {
  const { timings, durationMs = 0, time, id, state, idle } = record;
  if (!timings) return <p class="note">{t('The browser gave no timing for this request.')}</p>;
  const phases = phasesOf(timings);
  const before = (index: number) => phases.slice(0, index).reduce((sum, [, , ms]) => sum + ms, 0);
  const share = (ms: number) => `${(100 * ms) / Math.max(0.1, before(phases.length))}%`;
  const ofServer = serverTimings(record.responseHeaders['server-timing']);
  const sinceLoad = durationText(Math.max(0, time - (burstOf(id)?.pageStart ?? time)));
  return (
    <>
      <div class="timing">
        <span class="timing-start muted">{t('Started at {0}', `${sinceLoad} (${clockText(time, true)})`)}</span>
        {phases.map(([name, label, ms], index) => [
          <span>{label}</span>,
          <div class="waterfall">
            <span style={{ width: share(before(index)) }} />
            <span class={`phase-${name}`} style={{ width: share(ms) }} />
          </div>,
          <span class="numeric">{durationText(ms)}</span>,
        ])}
        <strong>{t('Total')}</strong>
        <span />
        <strong class="numeric">{durationText(durationMs)}</strong>
      </div>
      {state !== 'done' && (
        <p class="note">
          {idle
            ? t('No more of the body is coming: the page is not reading it, or the server has paused.')
            : t('The response has not ended yet.')}
        </p>
      )}
      {ofServer.length > 0 && (
        <Section title="Server-Timing">
          <Fields fields={ofServer} />
        </Section>
      )}
    </>
  );
}
