import { ToolError } from '../base/errors';
import { isSecret } from '../base/secret-rules';
import { MASK, Secrets } from '../base/secrets';
import type { Step } from './format';
import type { RawStep, Unrepeatable } from './steps';

const PREFIX = 'WEB_DEBUG_SECRET_';
export const VARIABLE = /\$\{env:(WEB_DEBUG_SECRET_\w+)\}/g;

/** Applies a change to every string of JSON-like data. */
export function mapStrings<T>(data: T, change: (text: string, key: string) => string, key = ''): T {
  if (typeof data === 'string') return change(data, key) as T;
  if (Array.isArray(data)) return data.map((item: unknown) => mapStrings(item, change, key)) as T;
  if (typeof data !== 'object' || data === null) return data;
  return Object.fromEntries(Object.entries(data).map(([name, value]) => [name, mapStrings(value, change, name)])) as T;
}

/** Puts variables in the place of one flow's secrets, whatever the user's setting for showing them. */
export class SecretVariables {
  /** By variable. */
  readonly values = new Map<string, string>();
  private readonly strict = new Secrets(() => false);

  constructor(private readonly known: Secrets) {}

  /** With a variable for each secret of these steps. */
  static for(raws: (RawStep | Unrepeatable)[], known: Secrets): SecretVariables {
    const variables = new SecretVariables(known);
    for (const raw of raws)
      for (const [value, label] of 'step' in raw ? raw.secrets : []) variables.variable(value, label);
    return variables;
  }

  /** The variable for a value that is known to be a secret. */
  variable(value: string, label: string): string {
    if (!value) return value;
    this.strict.remember(value);
    const stem =
      PREFIX +
      (label
        .toUpperCase()
        .match(/[A-Z\d]+/g)
        ?.slice(0, 4)
        .join('_') ?? 'VALUE');
    let name = [...this.values].find(([, held]) => held === value)?.[0];
    for (let count = 1; !name; count++)
      name = [count > 1 ? `${stem}_${count}` : stem].find((free) => !this.values.has(free));
    this.values.set(name, value);
    return `\${env:${name}}`;
  }

  masked(text: string): string {
    return this.known.maskText(this.strict.maskText(text));
  }

  /** The text with a variable for each part that looks like a secret. */
  hide(text: string, key: string): string {
    if (text.match(VARIABLE)) return text;
    if (isSecret(key, text)) return this.variable(text, key);
    const [first = '', ...rest] = this.masked(text).split(MASK);
    let [result, at] = [first, first.length];
    for (const [index, kept] of rest.entries()) {
      const end = index === rest.length - 1 ? text.length - kept.length : text.indexOf(kept, at + 1);
      if (end <= at) return this.variable(text, key);
      result += this.variable(text.slice(at, end), /(\w+)\W*$/.exec(result.slice(-60))?.[1] ?? key) + kept;
      at = end + kept.length;
    }
    return result;
  }
}

export function withoutSecrets({ step, secrets }: RawStep, variables: SecretVariables): Step {
  const hide = (text: string, key: string) =>
    secrets.some(([value]) => value === text) ? variables.variable(text, key) : variables.hide(text, key);
  return {
    ...mapStrings(step, (text) => variables.masked(text)),
    fields: step.fields?.map(({ element, value }) => ({
      element: mapStrings(element, (text) => variables.masked(text)),
      value: mapStrings(value, hide, 'value'),
    })),
    arguments: mapStrings(step.arguments, hide),
  } as Step;
}

/** Data with its variables filled in. No other variable of the environment is ever read. */
export function withSecrets<T>(data: T, valueOf: (name: string) => string | undefined): T {
  const fill = (_all: string, name: string) => {
    const value = valueOf(name);
    if (value !== undefined) return value;
    const remedy = 'Ask the user to set it in the environment that starts Web Debug. No step ran.';
    throw new ToolError('E_NOT_FOUND', `The flow needs the secret ${name}`, remedy);
  };
  return mapStrings(data, (text) => text.replace(VARIABLE, fill));
}
