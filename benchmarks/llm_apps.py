APPS = ["airline", "covid", "ibmcloud", "ray"]
