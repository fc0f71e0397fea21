export interface Address {
  email: string;
  zip: string;
}

const EMAIL = /^[\w.]+@\w+\.\w+$/;
const ZIP = /^\d{5}(-\d{4})?$/;

export function problemsOf({ email, zip }: Address) {
  const problems: string[] = [];
  if (!EMAIL.test(email.trim())) problems.push('email');
  if (!ZIP.test(zip.trim())) problems.push('zip');
  return problems;
}
