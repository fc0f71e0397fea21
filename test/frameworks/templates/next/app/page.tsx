export default function Page() {
  return <h1>App</h1>;
}
