import { ToolError, messageOf } from '../base/errors';

/** A failure in words for a person. */
export function forPeople(error: unknown): string {
  return error instanceof ToolError ? `${error.problem}. ${error.remedy}` : messageOf(error);
}
